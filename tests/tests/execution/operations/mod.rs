//! Each operation of the dialect that touches images, memory, other lanes or formats, against values from the host.

mod formats;
mod images;
mod kernel;
mod memory;
mod sampling;
mod subgroups;
