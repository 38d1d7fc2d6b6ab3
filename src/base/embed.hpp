#pragma once

/// Puts a file into the program, between the symbols `NAME_begin` and `NAME_end`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a string literal.
#define RANKTOP_EMBED(name, path)                                                                     \
    asm(".pushsection .rodata\n" #name "_begin:\n.incbin \"" path "\"\n" #name "_end:\n.popsection"); \
    extern "C" __attribute__((visibility("hidden"))) const char name##_begin[], name##_end[];
// NOLINTEND(bugprone-macro-parentheses)
