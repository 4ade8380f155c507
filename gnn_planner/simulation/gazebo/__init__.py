"""The Gazebo backend without ROS: the world, its topics, and the judging of a run."""
