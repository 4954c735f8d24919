import ctypes

from emulated import ask, call


class Device:
    def __init__(self, number=None):
        self.id = ask("cudaGetDevice", ctypes.c_int).value if number is None else number

    def __enter__(self):
        self._before = Device()
        call("cudaSetDevice", self.id)

    def __exit__(self, *_):
        call("cudaSetDevice", self._before.id)

    @property
    def mem_info(self):
        total = ctypes.c_size_t()
        with self:
            call("cudaStreamSynchronize", None)
            return ask("cudaMemGetInfo", ctypes.c_size_t, ctypes.byref(total)).value, total.value


class Stream:
    def __init__(self, null=False, non_blocking=False):
        # A non-blocking one would forbid the default stream, which this stand-in uses.
        made = not null and ask("cudaStreamCreateWithFlags", ctypes.c_void_p, 0)
        self.ptr = made.value if made else 0

    def __enter__(self):
        _streams.append(self)

    def __exit__(self, *_):
        _streams.pop()


_streams = [Stream(null=True)]


def get_current_stream():
    return _streams[-1]
