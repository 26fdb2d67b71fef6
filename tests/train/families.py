"""Small families for the tests of training."""

# u = q x (L - x) / (2 k), which quadratic splines hold exactly.
ROD = {
    "parameters": {"L": [1, 2], "q": [-1, 3], "k": {"range": [0.1, 10], "scale": "log"}},
    "geometry": {"box": [[0, "L"]]},
    "space": {"degree": 2, "elements": 4},
    "pde": {"type": "poisson", "diffusion": "k", "source": "q"},
    "boundary": [{"sides": "all", "dirichlet": 0}],
    "quantities": {"middle": {"value": "u", "at": ["L/2"]}},
}

PLATE = {
    "parameters": {"a": [1, 2], "cx": [0.2, 0.8], "cy": [0.2, 0.8], "wall": [290, 310]},
    "geometry": {"box": [[0, "a"], [0, 1]]},
    "space": {"degree": 2, "elements": 10},
    "pde": {"type": "poisson", "source": "40*exp(-((x - cx)^2 + (y - cy)^2)/0.05)"},
    "boundary": [{"sides": ["west", "south"], "dirichlet": "wall"}],
    "quantities": {"peak": {"max": "u"}, "mean": {"integral": "u/a"}},
}
