return { about = "Through a texture object, which the template makes", texture = true, read_only = true }
