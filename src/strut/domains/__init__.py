"""The plug-ins that come with Strut: `rails`, `ruby` and `trading`. Nothing imports them but their entry points."""
