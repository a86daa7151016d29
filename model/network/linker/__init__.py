"""The graph network that moves a cloud's points onto their surface and tells links from leaps."""
