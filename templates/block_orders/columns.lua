return { about = "Down the columns of tiles", row = "block % down", column = "block / down" }
