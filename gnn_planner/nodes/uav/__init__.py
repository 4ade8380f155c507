"""What runs on the UAV."""
