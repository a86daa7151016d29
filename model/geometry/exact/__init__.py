"""Exact polyhedral geodesics, by propagating windows (Chen and Han, 1990; Xin and Wang, 2009)."""
