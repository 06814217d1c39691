"""From a frame to the silhouettes of its people."""

HEIGHT, WIDTH = 64, 44  # Of a silhouette, in pixels
