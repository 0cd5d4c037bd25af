"""The tuned engine for x86-64 processors. It runs a Q4_0 GGUF file on kernels that LLVM compiles as it loads."""
