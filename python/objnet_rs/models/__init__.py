"""What pretrained networks see in a picture: masks of things, and features that say which are alike."""
