"""The lowest layer: errors, types, threads, memory, progress, devices and safe output."""
