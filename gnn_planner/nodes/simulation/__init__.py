"""The nodes that play the world, on the grid and in Gazebo."""
