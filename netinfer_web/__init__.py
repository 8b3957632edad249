"""What the pages share: the app, forms, jobs, access and the server."""
