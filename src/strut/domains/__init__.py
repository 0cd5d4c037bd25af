"""The plug-ins that come with Strut: `rails`, `ruby` and `trading`. They are loaded only through entry points."""
