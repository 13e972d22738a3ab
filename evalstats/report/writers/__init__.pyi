from . import explorer as explorer, files as files, html as html, pptx as pptx, terminal as terminal
