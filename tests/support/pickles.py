"""Pickling an object, and holding its pickle to public names."""

import io
import pickle


class _PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("eckart._"), f"The pickle names {module}.{name}."
        return super().find_class(module, name)


def through_pickle(thing):
    """A copy of ``thing``. A private module's name would tie the pickle to today's layout."""
    return _PublicOnly(io.BytesIO(pickle.dumps(thing))).load()
