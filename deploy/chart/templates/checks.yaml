{{- /* This file renders nothing. It stops an install that cannot work, before Helm creates anything. */}}
{{- $served := .Capabilities.APIVersions }}
{{- $sources := include "nodegroup-status.sources" . | fromJsonArray }}

{{- if and (eq .Values.mode "observe") (regexMatch "^v?0\\.1\\." (.Values.image.tag | default "")) }}
  {{- fail (printf "mode=observe runs `nodegroup-status serve`, which the image %s does not have. Set image.tag to %s." (include "nodegroup-status.image" .) .Chart.AppVersion) }}
{{- end }}

{{- if and (eq .Values.mode "write") (hasSuffix "-exporter" (.Values.image.tag | default "")) }}
  {{- fail (printf "mode=write runs shell-operator, which the image %s does not have. Set image.tag to the tag of a hooks' image." (include "nodegroup-status.image" .)) }}
{{- end }}

{{- $codes := .Files.Lines "files/finding-codes.txt" | compact }}
{{- range $position, $entry := .Values.accept }}
  {{- $name := printf "Entry %d of accept (group %s)" (add1 $position) $entry.group }}
  {{- if and (hasKey $entry "code") (not (has $entry.code $codes)) }}
    {{- fail (printf "%s has the code %q, which no finding has. `nodegroup-status rules` lists the codes." $name $entry.code) }}
  {{- end }}
  {{- if (trunc 10 $entry.until | toDate "2006-01-02").IsZero }}
    {{- fail (printf "%s ends on %s, and there is no such day." $name $entry.until) }}
  {{- end }}
  {{- if and $entry.cluster (not $.Values.clusterName) }}
    {{- fail (printf "%s is for the cluster %s. Set clusterName to this cluster's name." $name $entry.cluster) }}
  {{- end }}
{{- end }}

{{- if and (eq .Values.mode "write") (or (not $sources) (without $sources "deckhouse" "magnum" "kops" "vsphere")) }}
  {{- fail "mode=write needs sources to list one or more of deckhouse, magnum, kops and vsphere. The groups of other systems have no stored status, so use mode=observe for them." }}
{{- end }}

{{- if has "deckhouse" $sources }}
  {{- if include "nodegroup-status.withheldSecret" . }}
    {{- fail "The status of a NodeGroup depends on the zone Secret, so mode=write cannot do without it. Set zoneSecret=true, or use mode=observe." }}
  {{- end }}
  {{- if include "nodegroup-status.isLive" . }}
    {{- if not (and ($served.Has "deckhouse.io/v1/NodeGroup") (lookup "v1" "Namespace" "" "d8-cloud-instance-manager")) }}
      {{- fail "sources has deckhouse, but the cluster lacks the NodeGroup CRD or the namespace d8-cloud-instance-manager. Use mode=observe, or set sources to magnum, kops or vsphere." }}
    {{- end }}
    {{- if and (eq (include "nodegroup-status.mcm" .) "on") (not ($served.Has "machine.sapcloud.io/v1alpha1/Machine")) }}
      {{- fail "mcm is on, but the cluster does not serve machine.sapcloud.io/v1alpha1, so the hook would never run. Set mcm=auto." }}
    {{- end }}
    {{- $capi := include "nodegroup-status.capi" . }}
    {{- if and (ne $capi "off") (not ($served.Has (printf "cluster.x-k8s.io/%s/Machine" $capi))) }}
      {{- fail (printf "The cluster does not serve cluster.x-k8s.io/%s, so the hook would never run. Set capi=auto." $capi) }}
    {{- end }}
  {{- else if has "auto" (list (toString .Values.mcm) (toString .Values.capi)) }}
    {{- /* Without the cluster's list of APIs, `auto` would turn both machine APIs off and skip every cloud group. */}}
    {{- $hasList := false }}
    {{- range list "deckhouse.io/v1/NodeGroup" "machine.sapcloud.io/v1alpha1/Machine" "cluster.x-k8s.io/v1beta1/Machine" "cluster.x-k8s.io/v1beta2/Machine" }}
      {{- $hasList = or $hasList ($served.Has .) }}
    {{- end }}
    {{- if not $hasList }}
      {{- fail "mode=write needs to know the cluster's machine APIs, and Helm cannot ask it. Set the values mcm (on or off) and capi (v1beta1, v1beta2 or off)." }}
    {{- end }}
  {{- end }}
{{- end }}
