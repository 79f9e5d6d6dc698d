"""The clock, recorded calls, and the compiled loop that replays them."""
