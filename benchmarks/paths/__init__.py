"""Every feature through every interface, at three sizes, beside the peer that a user would pick."""
