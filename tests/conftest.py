import os

# Test tensors are small, and torch's idle threads spin, which starves the other test process.
os.environ.setdefault("OMP_NUM_THREADS", "1")
