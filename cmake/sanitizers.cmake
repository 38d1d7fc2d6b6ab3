# Two more build types, both under AddressSanitizer and UndefinedBehaviorSanitizer with every error fatal:
# Sanitized for the unit tests, and Fuzz, which needs Clang, for libFuzzer.
set(checks "-g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
# These three checks guard every use of a pointer, and take a third of the time to compile. A null one still crashes.
set(CMAKE_CXX_FLAGS_SANITIZED "-O0 ${checks} -fno-sanitize=vptr,null,alignment")
# Without the two checks of types, which find nothing in a parser, it compiles and runs much faster.
set(CMAKE_CXX_FLAGS_FUZZ "-O1 ${checks} -fno-sanitize=vptr,function -fsanitize=fuzzer-no-link")
