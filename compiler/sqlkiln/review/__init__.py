"""What a change to a project means for those who read its models."""
