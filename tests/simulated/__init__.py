"""A GPU API with a virtual clock and known costs. It tests the method: none of its figures is a measurement."""
