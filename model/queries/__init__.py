"""The queries behind `Surface`, on locations and options that it has checked."""
