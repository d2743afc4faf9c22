const domNode = document.getElementById("docs");
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, filter: true });
