"""What a page has besides its text: rules, tick boxes, pictures, cropped figures, fields and comments."""
