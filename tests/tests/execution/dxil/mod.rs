//! DXIL: its rules, and what its shaders compute.

mod arithmetic;
mod graphics;
mod module;
mod resources;
mod rules;
mod waves;
