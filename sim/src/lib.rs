//! A strict simulator that runs a GFX9 pipeline ELF on the CPU.
