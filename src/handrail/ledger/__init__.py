"""What has been spent: the replies in the agents' transcripts at list prices, and entries made by hand."""
