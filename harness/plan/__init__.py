"""From a request to its cases, and what fits in the time and the memory."""
