//! The IR, the pipeline state and the .lgc reader.
