"""The six steps of a call, a module each: read, adapt, plan, solve, check, wrap."""
