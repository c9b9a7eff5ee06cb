//! Making an interview, from a live server or a saved file.
