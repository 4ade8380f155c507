"""`replay`: a recorded run as a GIF or an HTML page."""
