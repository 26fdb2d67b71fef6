// Reads what packer.cpp wrote.

function unpackArray({ packed, bytes }) {
  const text = atob(bytes);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) raw[i] = text.charCodeAt(i);
  return new { f64: Float64Array, f32: Float32Array, i32: Int32Array }[packed](raw.buffer);
}

function readData() {
  const data = JSON.parse(document.getElementById("data").textContent,
                          (_, value) => (value?.packed ? unpackArray(value) : value));
  for (const section of [data.pictures, data.sliders].filter((part) => !part.missing)) {
    section.axes = section.axes.map(({ degree, knots }) => new Axis(degree, knots));
    section.programs = section.programs.map((program) => new Program(program, section.operations));
  }
  return data;
}
