"""What the pages share: the app, forms, jobs, access and the server."""

import os

# Mantine needs React 19, and Dash reads this when it is first imported.
os.environ["REACT_VERSION"] = "19.2.4"
