"""The methods of `Tensor`, as functions of the tensor, by family."""
