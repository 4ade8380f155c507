"""A binary min-heap of search nodes in one int64 array. Slot 0 holds the size."""

from gnn_planner.search.kernels import Ints, inlined, subkernel

MAX_NODES = 2**26


@subkernel
def push(heap: Ints, key: int, node: int) -> None:
    """Keys are below 2**37. Among equal keys the newest node comes first."""
    entry = key * MAX_NODES + MAX_NODES - 1 - node
    heap[0] += 1
    slot = heap[0]
    while slot > 1 and heap[slot >> 1] > entry:
        heap[slot] = heap[slot >> 1]
        slot >>= 1
    heap[slot] = entry


@inlined
def peek(heap: Ints) -> int:
    return MAX_NODES - 1 - heap[1] % MAX_NODES


@subkernel
def pop(heap: Ints) -> int:
    node, entry, slot = peek(heap), heap[heap[0]], 1
    heap[0] -= 1
    while 2 * slot <= heap[0]:
        child = 2 * slot + (2 * slot < heap[0] and heap[2 * slot + 1] < heap[2 * slot])
        if heap[child] >= entry:
            break
        heap[slot], slot = heap[child], child
    heap[slot] = entry
    return node
