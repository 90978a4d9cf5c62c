//! Execution, library and property tests.
