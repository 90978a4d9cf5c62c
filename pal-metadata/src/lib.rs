//! Typed GFX9 registers, PAL's metadata note and the pipeline ELF.
