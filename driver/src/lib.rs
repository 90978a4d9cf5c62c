//! A Vulkan pipeline compiler for AMD GFX9.
