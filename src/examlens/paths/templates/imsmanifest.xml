<?xml version="1.0" encoding="UTF-8"?>
<manifest identifier="{{ ident }}_manifest" xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">
  <metadata>
    <schema>IMS Content</schema>
    <schemaversion>1.1.3</schemaversion>
  </metadata>
  <organizations/>
  <resources>
    <resource identifier="{{ ident }}" type="imsqti_xmlv1p2">
      <file href="{{ ident }}/{{ ident }}.xml"/>
    </resource>
{% for name in images %}
    <resource identifier="{{ ident }}_image{{ loop.index }}" type="webcontent" href="{{ ident }}/{{ name }}">
      <file href="{{ ident }}/{{ name }}"/>
    </resource>
{% endfor %}
  </resources>
</manifest>
