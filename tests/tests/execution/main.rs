//! Compiles pipelines, runs them on the simulator, and compares the results with values computed on the host.
#![cfg(test)]

mod arithmetic;
mod varyings;
