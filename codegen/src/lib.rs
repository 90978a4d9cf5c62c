//! Hardware stages to GFX9 machine code.
