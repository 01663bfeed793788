//! The vectoriser.
