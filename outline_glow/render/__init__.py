"""The way into a final render: the session, its compositor nodes, blur and rendered masks."""
