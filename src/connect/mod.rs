//! Talking to a server: transports, the choice of protocol era, and the child's life.
