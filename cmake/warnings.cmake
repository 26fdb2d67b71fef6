add_library(iganet_warnings INTERFACE)
# Designated initialisers leave out the members that keep their defaults.
target_compile_options(iganet_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${IGANET_WERROR}>>:-Werror>")
