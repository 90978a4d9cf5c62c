//! The lgc, lgcdis and lgcrun commands.
