"""The kinds of file: telling them apart, and loading each as a `Binary`."""
