"""What each stage holds, and the steps that move a Project on."""
